version: 1

extensions:
  guest:
    Module: extension.wasm
    Settings: {NodesPerRack: 16, Words: {Greeting: hello}}
    Files: data

preprocess:
  - Label: views
    MatchingCriteria: {Name: views}
    Apply: {ExecutionQos: rewritten}
  - Label: endings
    MatchingCriteria: {NameEndsWith: [-even, -pär]}
    Requirements: {RequireNodeMultiple: 2}
  - Label: grace
    MatchingCriteria: {Name: slow}
    Apply: {ExtendTime: {Minutes: 15}}

queues:
  classy:
    Class: guest
    MatchingCriteria: {Qos: classy, MinNodes: 10}
    Requirements: {RequireMaxNodes: 100}
    Apply: {ExecutionQos: large}
    EvaluationPriority: 3
  plain:
    MatchingCriteria: {Qos: plain, MinNodes: 10}
    Apply: {ExecutionQos: large}
    EvaluationPriority: 2
  racks:
    MatchingCriteria: {MinRacks: 2, IsTimed: true}
    Apply: {ExecutionComment: "${Racks} racks"}
    EvaluationPriority: 1
  rest: {}

postprocess:
  - Label: show-views
    MatchingCriteria: {Name: views}
    Apply: {ExecutionComment: "${Views}"}
  - Label: show-balance
    MatchingCriteria: {Name: balance, MinLeft: 0}
    Apply: {ExecutionComment: "${Left} left"}
  - Label: show-hardware
    MatchingCriteria: {Name: hardware}
    Apply: {ExecutionComment: "${Hardware}"}
