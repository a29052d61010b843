// Package hadooppb holds the protobuf messages of Hadoop's IPC layer and of YARN, cut down to the
// fields that bobbin uses. Only field numbers and types must agree with Hadoop's. The names and the
// protobuf package are our own, so they cannot clash with those that the HDFS library registers.
//
// Generating needs protoc (Debian's protobuf-compiler).
package hadooppb

//go:generate go build -o protoc-gen-go google.golang.org/protobuf/cmd/protoc-gen-go
//go:generate protoc --plugin=./protoc-gen-go --go_out=. --go_opt=paths=source_relative bobbin_ipc.proto bobbin_token.proto bobbin_yarn.proto
//go:generate rm protoc-gen-go
