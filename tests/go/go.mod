module hbridge.test

go 1.19

require github.com/apache/thrift v0.17.0
