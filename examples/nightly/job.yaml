# yaml-language-server: $schema=../../docs/job.schema.json
# The most requested pages of one day. Try:  bobbin run --set day=2024-03-01 job.yaml
version: 1
name: top pages
deadline: 2h

vars:
  day:      # no default, so it must come from --set or the environment
  top: 3

steps:
  # Its output is intermediate data, removed when the run has succeeded.
  - name: count
    input: logs/${day}.log
    files: pages.awk
    mapper: awk -f pages.awk
    reducer: aggregate
    reduces: 2

  # With no input of its own, a step reads the one before it.
  - name: rank
    files: top.awk
    env:
      TOP: ${top}
    mapper: cat
    reducer: awk -f top.awk
    properties:
      stream.num.map.output.key.fields: 2
      mapreduce.job.output.key.comparator.class: KeyFieldBasedComparator
      mapreduce.partition.keycomparator.options: -k2,2nr -k1,1
    output: reports/${day}
    exists: replace
