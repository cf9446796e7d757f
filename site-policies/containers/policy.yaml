# Each option below is a field, Spank[NAME], and its rule acts on the jobs that give it.
version: 1

spank:
  image:
    Record: true
    Plugin: shifter
    Description: The container image to run in
    Requirements:
      RequireSpank[image]Glob: registry.example.org/*
      Message: ${Spank[image]} is not from registry.example.org; push it there first
    Apply:
      # Only some nodes have the disks for a cache of images.
      AddFeatures: images

  volume:
    Plugin: shifter
    Description: A folder to mount in the container
    Requirements:
      RequireSpank[image]Specified: true

  registry-token:
    Plugin: site_tools
    Description: Opens a private image
    Record: false

  counters:
    Plugin: site_tools
    Description: Opens the performance counters, which show the whole node
    Value: none
    Requirements:
      RequireGroups: profilers
      Message: --counters is for members of the group profilers
    Apply:
      AddFeatures: counters

queues:
  services:
    Description: Long-running services, always in a container
    MatchingCriteria: {Partition: services}
    Requirements:
      RequireSpank[image]Specified: true
      RequireSpank[counters]: false
      RequireMaxNodes: 1
  batch:
    Description: Everything else
    MatchingCriteria: {Not: {Partition: services}}
