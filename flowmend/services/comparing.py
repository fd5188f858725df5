"""The comparison filter: a stored run against a reference."""

from flowmend.comparison import compare
from flowmend.errors import InputError
from flowmend.services import outputs, stored
from flowmend.services.channel import Channel, Request


class Service:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def answer(self, request: Request) -> None:
        job = request["job"]
        run = stored.fetch(job["run"])
        if run is None:
            raise InputError(
                "The run is not in Flowmend's cache. Check that the cache folder can be written "
                "(flowmend doctor), and press Restart on the reconstruction."
            )
        comparison = compare(run, job["reference"], **job["options"])
        folder = self._channel.new_folder()
        outputs.write_field(folder / "Errors.vtu", comparison.frames[0], cropped=True)
        errors = comparison.errors
        norms = dict.fromkeys(norm for own in errors.values() for norm in own)
        table = {"field": list(errors)} | {
            n: [own.get(n, float("nan")) for own in errors.values()] for n in norms
        }
        status = "E2: " + ", ".join(f"{name} {own['E2']:.3g} %" for name, own in errors.items())
        self._channel.reply("done", status, folder=folder, tables={"Norms": table})
