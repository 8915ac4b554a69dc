"""Every learner. To add one, write its module and put its entry here. This file imports no learner's module."""

from raingym_agents.training.learners import numpy_specs, sb3_specs
from raingym_agents.training.learners.spec import LearnerSpec

_SPECS: tuple[LearnerSpec, ...] = (*sb3_specs.SPECS, *numpy_specs.SPECS)
LEARNERS = {spec.name: spec for spec in _SPECS}
