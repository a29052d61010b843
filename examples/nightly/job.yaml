# yaml-language-server: $schema=../../docs/job.schema.json
# Reports on a web site's visits. Try:  bobbin run --each day=2024-03-01..2024-03-10 job.yaml
version: 2
name: nightly
timezone: UTC      # that of the logs; it decides which day is yesterday
exists: refresh    # make an output again only if its inputs, scripts or settings have changed
deadline: 6h

vars:
  day: yesterday
  data: data       # has logs/DAY/ and users.tsv
  reports: reports
  top: 3

steps:
  # With no output, the sessions are intermediate data, removed when the run has succeeded.
  - name: sessionize
    input: ${data}/logs/${day}
    wait: 2h       # for the folder and its _SUCCESS
    files: [views.awk, sessions.awk]
    mapper: awk -f views.awk
    reducer: awk -f sessions.awk
    reduces: 2
    partitioner: KeyFieldBasedPartitioner
    properties:    # sort by user, time and page, but partition by user
      stream.num.map.output.key.fields: 3
      mapreduce.partition.keypartitioner.options: -k1,1

  # join and top need only the sessions, so they run side by side.
  - name: join
    from: sessionize
    input: ${data}/users.tsv
    files: [tag.awk, join.awk]
    mapper: awk -f tag.awk
    reducer: awk -f join.awk
    partitioner: KeyFieldBasedPartitioner
    properties:
      stream.num.map.output.key.fields: 3
      mapreduce.partition.keypartitioner.options: -k1,1
    output: ${reports}/visits/${day:%G-W%V}/${day}

  - name: top
    from: sessionize
    files: top.sh
    env:
      TOP: ${top}
    mapper: cut -f 4
    reducer: sh top.sh
    reduces: 1
    output: ${reports}/top/${day}

  # It follows join, whose output it reads. Of a backfill's runs, only the week's last writes it.
  - name: weekly
    input: ${reports}/visits/${day:%G-W%V}/*
    files: countries.awk
    mapper: awk -f countries.awk
    reducer: aggregate
    reduces: 1
    output: ${reports}/weekly/${day:%G-W%V}
