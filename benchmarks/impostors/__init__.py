"""How often each claim is supported for simulated people of whom it is false, or true.

The generators here share no code with belieflab. Each module runs by itself, as in
``python -m benchmarks.impostors.newtonian --studies 100``.
"""
