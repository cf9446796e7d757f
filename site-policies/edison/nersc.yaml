# What both clusters share. Like the rest, it is this example's own and not NERSC's.

federation:
  cori: {Policy: cori.yaml, Cluster: ../cori/cluster.yaml}
  edison: {Policy: policy.yaml, Cluster: cluster.yaml}

tables:
  closed_projects: [m90, m91]

preprocess:
  - Label: closed-projects
    Description: A project that one cluster refuses must not run on the other.
    MatchingCriteria: {Account: {Table: closed_projects}}
    Apply: {Reject: "project ${Account} is closed on every cluster"}
