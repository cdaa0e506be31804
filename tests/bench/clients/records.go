// Puts a record, gets it and scans ten from there, until time is up: PORT TABLE KEYS SECONDS.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math/rand"
	"os"
	"sort"
	"strconv"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"hbridge.test/hbase"
)

const (
	goroutines     = 16
	distinctValues = 4093
	scanned        = 10
)

var run [distinctValues + 100]byte

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func keyOf(row int) []byte {
	return []byte(fmt.Sprintf("%08d", row))
}

func cellsOf(row int) (cells []*hbase.TColumnValue) {
	for column := 0; column < 10; column++ {
		cells = append(cells, &hbase.TColumnValue{
			Family:    []byte("f"),
			Qualifier: []byte{'c', '0' + byte(column)},
			Value:     run[(row*10+column)%distinctValues:][:100],
		})
	}
	return cells
}

func check(result *hbase.TResult_, row int) {
	for column, cell := range cellsOf(row) {
		if !bytes.Equal(result.ColumnValues[column].Value, cell.Value) {
			log.Fatalf("wrong value in row %d", row)
		}
	}
}

func connect(port string) *hbase.THBaseServiceClient {
	transport := thrift.NewTBufferedTransport(thrift.NewTSocketConf("127.0.0.1:"+port, nil), 65536)
	must(0, transport.Open())
	protocol := thrift.NewTBinaryProtocolConf(transport, nil)
	return hbase.NewTHBaseServiceClient(thrift.NewTStandardClient(protocol, protocol))
}

func visit(client *hbase.THBaseServiceClient, table []byte, row int) {
	ctx := context.Background()
	must(0, client.Put(ctx, table, &hbase.TPut{Row: keyOf(row), ColumnValues: cellsOf(row)}))
	check(must(client.Get(ctx, table, &hbase.TGet{Row: keyOf(row)})), row)
	scan := hbase.NewTScan()
	scan.StartRow, scan.StopRow = keyOf(row), keyOf(row+scanned)
	results := must(client.GetScannerResults(ctx, table, scan, scanned))
	for n := 0; n < scanned; n++ {
		check(results[n], row+n)
	}
}

func main() {
	port, table, keys := os.Args[1], []byte(os.Args[2]), must(strconv.Atoi(os.Args[3]))
	duration := must(time.ParseDuration(os.Args[4] + "s"))
	for i := range run {
		run[i] = byte(i * i % distinctValues)
	}

	fmt.Println("ready")
	start := time.Now()
	parts := make(chan []int)
	for n := 0; n < goroutines; n++ {
		go func() {
			var latencies []int
			client := connect(port)
			for began := time.Now(); began.Sub(start) < duration; began = time.Now() {
				visit(client, table, rand.Intn(keys-scanned))
				latencies = append(latencies, int(time.Since(began).Microseconds()))
			}
			parts <- latencies
		}()
	}
	var us []int
	for n := 0; n < goroutines; n++ {
		us = append(us, <-parts...)
	}
	sort.Ints(us)
	fmt.Printf("{\"rows\": %d, \"seconds\": %f, \"p50_us\": %d, \"p99_us\": %d}\n",
		len(us)*(scanned+2), time.Since(start).Seconds(), us[len(us)/2], us[len(us)*99/100])
}
