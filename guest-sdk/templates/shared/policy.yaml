# The extension adds the field `Racks` and the key `RequireWholeRacks`.
#
#   jobweir extension build               makes extension.wasm
#   jobweir test                          runs tests.yaml
#   jobweir explain -- sbatch -N 20       shows what happens to one job, and why
version: 1

extensions:
  "{{name}}":
    Module: extension.wasm
    Settings: {NodesPerRack: 16}

preprocess:
  - Label: large-jobs-fill-racks
    MatchingCriteria: {MinRacks: 2}
    Requirements: {RequireWholeRacks: true}
    Apply: {ExecutionComment: "${Racks} racks"}
