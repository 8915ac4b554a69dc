from raingym.policies.env_keywords import as_typed as as_typed
