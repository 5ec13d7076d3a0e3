"""The bundled weights and the demo clip."""
