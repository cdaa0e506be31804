// A short tour of HBase through hbridge.
//
//	go generate
//	go run . [HOST [PORT]]
package main

//go:generate thrift --gen go:skip_remote ../../idl/thrift2/hbase.thrift

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"tour/gen-go/hbase"
)

func check(err error) {
	if err != nil {
		log.Fatal(message(err))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// The generated TIOError.Error prints pointers, not the message.
func message(err error) string {
	var failure *hbase.TIOError
	if errors.As(err, &failure) {
		return failure.GetMessage()
	}
	return err.Error()
}

func put(row, family, value string) *hbase.TPut {
	cell := hbase.TColumnValue{Family: []byte(family), Qualifier: []byte("greeting"), Value: []byte(value)}
	return &hbase.TPut{Row: []byte(row), ColumnValues: []*hbase.TColumnValue{&cell}}
}

// Struct literals skip the IDL's defaults: &hbase.TDelete{} would remove only a column's newest
// version. NewTDelete, NewTScan and their kin set them.
func deletion(row string, columns ...*hbase.TColumn) *hbase.TDelete {
	result := hbase.NewTDelete()
	result.Row = []byte(row)
	result.Columns = columns
	return result
}

func show(results ...*hbase.TResult_) {
	for _, result := range results {
		for _, cell := range result.ColumnValues {
			fmt.Printf("  %s %s:%s = %s at %d\n",
				result.Row, cell.Family, cell.Qualifier, cell.Value, cell.GetTimestamp())
		}
	}
}

func tour(ctx context.Context, client *hbase.THBaseServiceClient, table []byte) {
	fmt.Println("Put three rows and scan them:")
	check(client.Put(ctx, table, put("row1", "cf", "hello")))
	check(client.PutMultiple(ctx, table, []*hbase.TPut{put("row2", "cf", "bonjour"), put("row3", "cf", "hola")}))
	scanner := must(client.OpenScanner(ctx, table, hbase.NewTScan()))
	for {
		page := must(client.GetScannerRows(ctx, scanner, 100))
		if len(page) == 0 {
			break
		}
		show(page...)
	}
	check(client.CloseScanner(ctx, scanner))

	fmt.Println("Overwrite a cell and read its history:")
	check(client.Put(ctx, table, put("row1", "cf", "hello again")))
	show(must(client.Get(ctx, table, &hbase.TGet{Row: []byte("row1"), MaxVersions: thrift.Int32Ptr(3)})))

	fmt.Println("A batch stores its good items and names the others:")
	batch := []*hbase.TPut{put("row4", "cf", "ciao"), put("row5", "typo", "hej")}
	if err := client.PutMultiple(ctx, table, batch); err != nil {
		fmt.Println(" ", message(err))
	}

	fmt.Println("Delete a column and a row, which leaves:")
	column := &hbase.TColumn{Family: []byte("cf"), Qualifier: []byte("greeting")}
	check(client.DeleteSingle(ctx, table, deletion("row1", column)))
	check(client.DeleteSingle(ctx, table, deletion("row2")))
	show(must(client.GetScannerResults(ctx, table, hbase.NewTScan(), 100))...)
}

func main() {
	address := []string{"127.0.0.1", "9090"}
	copy(address, os.Args[1:])
	socket := thrift.NewTSocketConf(net.JoinHostPort(address[0], address[1]), nil)
	transport := thrift.NewTBufferedTransport(socket, 65536)
	check(transport.Open())
	defer transport.Close()
	client := hbase.NewTHBaseServiceClientFactory(transport, thrift.NewTBinaryProtocolFactoryConf(nil))

	ctx := context.Background()
	name := &hbase.TTableName{Qualifier: []byte(fmt.Sprint("tour_", time.Now().UnixNano()))}
	families := []*hbase.TColumnFamilyDescriptor{{Name: []byte("cf"), MaxVersions: thrift.Int32Ptr(3)}}
	check(client.CreateTable(ctx, &hbase.TTableDescriptor{TableName: name, Columns: families}, nil))
	tour(ctx, client, name.Qualifier)
	check(client.DisableTable(ctx, name))
	check(client.DeleteTable(ctx, name))
	fmt.Println("Dropped the table.")
}
