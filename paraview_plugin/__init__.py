"""ParaView's side. It runs in ParaView's own Python: 3.9, with numpy and VTK but no JAX."""
