"""The learners. Each is a module with a `base.Learner`, and an entry in `table.LEARNERS`."""
