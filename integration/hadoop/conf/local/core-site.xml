<?xml version="1.0"?>
<!-- Local mode keeps every default, but FsShell refuses to start without this file. -->
<configuration/>
