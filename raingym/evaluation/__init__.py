"""The evaluation protocol, the reference scores and the statistics behind published results."""
