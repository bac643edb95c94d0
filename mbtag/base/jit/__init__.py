"""The `@kernel` decorator, and its two back ends. Start at `kernels.py`."""
