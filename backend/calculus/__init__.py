"""Networks, their derivatives, and the flow that their outputs stand for."""
