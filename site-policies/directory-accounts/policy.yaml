# A job works in a group's space, /groups/GROUP/tmpNN. The path decides who pays, and which nodes mount it.
version: 1

exempt: {Event: update}

# ${1} is the group and ${2} the file system, which is also a node feature.
x-space: &space ["^/groups/([^/]+)/(tmp%d%d)$", "^/groups/([^/]+)/(tmp%d%d)/"]
x-use-space: &use-space
  AddFeatures: ${2}
  ExecutionAccount: ${1}

preprocess:
  - Label: nodes-are-shared
    MatchingCriteria: {AskedExclusive: true}
    Apply: {ExecutionOversubscribe: true}

  - Label: time-limit
    Requirements: {RequireTimeLimitSpecified: true, RequireMaxTimeLimit: 7d}

  - Label: no-dot-dot
    MatchingCriteria: [{WorkDirGlob: "*..*"}, {OutputGlob: "*..*"}, {ErrorGlob: "*..*"}]
    Apply: {Reject: "--chdir, --output and --error may not have `..` in them"}

  # The last of these three to act decides the account. sbatch has already made relative paths absolute.
  - Label: directory
    Requirements:
      RequireWorkDirRegexMatch: *space
      Message: the working directory must be in /groups/GROUP/tmpNN, and ${WorkDir} is not
    Apply: *use-space

  - Label: output
    MatchingCriteria: {OutputSpecified: true}
    Requirements:
      RequireOutputRegexMatch: *space
      Message: --output must be in /groups/GROUP/tmpNN, and ${Output} is not
    Apply: *use-space

  - Label: error
    MatchingCriteria: {ErrorSpecified: true}
    Requirements:
      RequireErrorRegexMatch: *space
      Message: --error must be in /groups/GROUP/tmpNN, and ${Error} is not
    Apply: *use-space

  # Only the Request view sees the constraint as typed; the plain view sees the names in it.
  - Label: no-commas
    MatchingCriteria: {RequestFeaturesGlob: "*,*"}
    Apply: {Reject: "join features with &, not with a comma"}

  # These three leave the base QOS. Where the job names none, Qos reads as the user's default.
  - Label: no-qos-at-all
    MatchingCriteria: {Not: {QosGlob: "*"}}
    Apply: {ExecutionQos: regular}

  - Label: drop-the-length
    MatchingCriteria: {QosRegexMatch: ["^(.+)%-short$", "^(.+)%-medium$", "^(.+)%-long$"]}
    Apply:
      ExecutionQos: ${1}

  - Label: data-staging
    MatchingCriteria: {FeaturesGlob: [ds, prm*]}
    Apply: {ExecutionQos: ds}

queues:
  short:
    MatchingCriteria: {MaxTimeLimit: 6h}
    Apply: {ExecutionQos: "${Qos}-short", ExecutionPartition: compute}
    EvaluationPriority: 3

  medium:
    MatchingCriteria: {MaxTimeLimit: 24h}
    Apply: {ExecutionQos: "${Qos}-medium", ExecutionPartition: compute}
    EvaluationPriority: 2

  long:
    Apply: {ExecutionQos: "${Qos}-long", ExecutionPartition: compute}
    EvaluationPriority: 1

postprocess:
  - Label: staging-admits-ds
    MatchingCriteria: {QosGlob: ds-*}
    Apply: {AddPartition: staging}
