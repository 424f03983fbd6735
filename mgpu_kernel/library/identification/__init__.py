"""System identification: linear models from records of inputs and outputs."""
