package namenode

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/internal/wire/datanode"
	"bobbin/internal/wire/sasl"
)

// Settings are the dfs.* properties of a client.
type Settings struct {
	replication  int
	blockSize    int64
	checksum     datanode.Checksum
	compositeCRC bool
	useHostname  bool
	timeout      time.Duration
	protection   []sasl.Level
	trust        *datanode.Trust
	restartWait  time.Duration
	writeRetries int
	readRetries  int
	readPause    time.Duration
	avoidFor     time.Duration
}

// ReadSettings reads them.
func ReadSettings(r *conf.Reader) Settings {
	milliseconds := func(name string, def int64) time.Duration {
		return time.Duration(max(r.Int64(name, def), 0)) * time.Millisecond
	}
	s := Settings{
		replication: r.Int("dfs.replication", 3),
		blockSize:   r.Size("dfs.blocksize", 128<<20),
		checksum:    datanode.Checksum{ChunkSize: r.Int("dfs.bytes-per-checksum", 512)},
		useHostname: r.Bool("dfs.client.use.datanode.hostname", false),
		// To Hadoop 0 means no limit.
		timeout:      cmp.Or(milliseconds("dfs.client.socket-timeout", 60_000), 365*24*time.Hour),
		writeRetries: r.Int("dfs.client.block.write.retries", 3),
		readRetries:  max(r.Int("dfs.client.max.block.acquire.failures", 3), 0),
		readPause:    milliseconds("dfs.client.retry.window.base", 3000),
		avoidFor:     milliseconds("dfs.client.write.exclude.nodes.cache.expiry.interval.millis", 600_000),
		trust:        datanode.ReadTrust(r),
		restartWait:  r.Duration("dfs.client.datanode-restart.timeout", 30*time.Second, time.Second),
	}
	for _, name := range r.List("dfs.data.transfer.protection") {
		level, err := sasl.ParseLevel(name)
		if err != nil {
			r.Reject("dfs.data.transfer.protection", "some of authentication, integrity and privacy")
		}
		s.protection = append(s.protection, level)
	}
	sumName := r.String("dfs.checksum.type", "CRC32C")
	sumType, known := datanode.ChecksumTypes[strings.ToUpper(sumName)]
	if s.checksum.Type = sumType; !known {
		r.RejectTyped("dfs.checksum.type", "CRC32C, CRC32 or NULL")
		s.checksum.Type = datanode.ChecksumTypes["CRC32C"] // as DfsClientConf does
	}
	mode := r.String("dfs.checksum.combine.mode", "MD5MD5CRC")
	if s.compositeCRC = mode == "COMPOSITE_CRC"; !s.compositeCRC && mode != "MD5MD5CRC" {
		r.RejectTyped("dfs.checksum.combine.mode", "MD5MD5CRC or COMPOSITE_CRC")
	}
	switch chunk := s.checksum.ChunkSize; {
	case chunk < 1 || chunk > datanode.MaxPacketData:
		r.Reject("dfs.bytes-per-checksum", fmt.Sprintf("from 1 to %d", datanode.MaxPacketData))
	case s.blockSize <= 0 || s.blockSize%int64(chunk) != 0:
		r.Reject("dfs.blocksize", fmt.Sprintf("a positive multiple of dfs.bytes-per-checksum, which is %d", chunk))
	case s.replication < 1:
		r.Reject("dfs.replication", "1 or more")
	}
	return s
}
