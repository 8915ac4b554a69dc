"""The observations that a caller chose: their types, their spaces and their stack."""
