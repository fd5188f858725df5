"""The first bytes of the containers that several formats come in."""

GZIP, HDF5, ZIP, OFFICE = b"\x1f\x8b", b"\x89HDF", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
