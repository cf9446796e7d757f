# Cori as a member of the federation: the shared rules, then its own policy as it stands.
include: [nersc.yaml, ../cori/policy.yaml]
