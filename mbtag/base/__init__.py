"""What every layer stands on: kernels, interned strings, the model file and errors."""
