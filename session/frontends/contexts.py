"""The OpenGL context that the renderer draws in."""

import sys
from typing import Any

import moderngl

from belieflab.configs.errors import UserError


def window_context() -> moderngl.Context:
    """Attach to the context of the open window."""
    return _context()


def headless_context() -> moderngl.Context:
    """Make a context that needs no window, and on Linux no display."""
    return _context(standalone=True, **{"backend": "egl"} if sys.platform == "linux" else {})


def _context(**options: Any) -> moderngl.Context:
    try:
        context = moderngl.create_context(require=330, **options)
    except Exception as error:  # moderngl raises plain exceptions.
        raise UserError(
            f"Scenes in 3D need OpenGL 3.3, which did not start: {error}. Update the graphics "
            "driver. On Linux, install libegl1 and libgl1-mesa-dri."
        ) from error
    context.default_texture_unit = 1
    return context
