package tour

import (
	"strings"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"

	"hbridge.test/gen-go/thrift2"
)

type thrift2Store struct {
	client *thrift2.THBaseServiceClient
	table  []byte
	name   *thrift2.TTableName
}

func newThrift2Store(client thrift.TClient, table []byte) store {
	return thrift2Store{thrift2.NewTHBaseServiceClient(client), table, &thrift2.TTableName{Qualifier: table}}
}

func (s thrift2Store) create() {
	families := []*thrift2.TColumnFamilyDescriptor{
		{Name: []byte("cf"), MaxVersions: thrift.Int32Ptr(3)},
		{Name: []byte("extra")},
	}
	descriptor := &thrift2.TTableDescriptor{TableName: s.name, Columns: families}
	check(s.client.CreateTable(ctx, descriptor, [][]byte{[]byte("row2")}))
}

func (s thrift2Store) drop() {
	check(s.client.DisableTable(ctx, s.name))
	check(s.client.DeleteTable(ctx, s.name))
}

func (s thrift2Store) exists() bool {
	return must(s.client.TableExists(ctx, s.name))
}

func columns(column string) []*thrift2.TColumn {
	if column == "" {
		return nil
	}
	family, qualifier, qualified := strings.Cut(column, ":")
	result := &thrift2.TColumn{Family: []byte(family)}
	if qualified {
		result.Qualifier = []byte(qualifier)
	}
	return []*thrift2.TColumn{result}
}

func newPut(r row, timestamp *int64) *thrift2.TPut {
	put := &thrift2.TPut{Row: []byte(r.key), Timestamp: timestamp}
	for column, value := range r.cells {
		name := columns(column)[0]
		cell := &thrift2.TColumnValue{Family: name.Family, Qualifier: name.Qualifier, Value: []byte(value)}
		put.ColumnValues = append(put.ColumnValues, cell)
	}
	return put
}

func (s thrift2Store) put(r row) {
	check(s.client.Put(ctx, s.table, newPut(r, nil)))
}

func (s thrift2Store) putAt(r row, timestamp int64) {
	check(s.client.Put(ctx, s.table, newPut(r, &timestamp)))
}

func (s thrift2Store) putMany(rows ...row) error {
	var batch []*thrift2.TPut
	for _, r := range rows {
		batch = append(batch, newPut(r, nil))
	}
	return s.client.PutMultiple(ctx, s.table, batch)
}

func resultCells(result *thrift2.TResult_) cells {
	found := cells{}
	for _, cell := range result.ColumnValues {
		found[string(cell.Family)+":"+string(cell.Qualifier)] = string(cell.Value)
	}
	return found
}

func (s thrift2Store) get(key string) cells {
	return resultCells(must(s.client.Get(ctx, s.table, &thrift2.TGet{Row: []byte(key)})))
}

func (s thrift2Store) versions(key, column string, get thrift2.TGet) (values []string) {
	get.Row, get.Columns, get.MaxVersions = []byte(key), columns(column), thrift.Int32Ptr(10)
	for _, cell := range must(s.client.Get(ctx, s.table, &get)).ColumnValues {
		values = append(values, string(cell.Value))
	}
	return values
}

func (s thrift2Store) history(key, column string) []string {
	return s.versions(key, column, thrift2.TGet{})
}

func (s thrift2Store) scan() (rows []row) {
	scanner := must(s.client.OpenScanner(ctx, s.table, thrift2.NewTScan()))
	for {
		page := must(s.client.GetScannerRows(ctx, scanner, 2))
		if len(page) == 0 {
			check(s.client.CloseScanner(ctx, scanner))
			return rows
		}
		for _, result := range page {
			rows = append(rows, row{string(result.Row), resultCells(result)})
		}
	}
}

func (s thrift2Store) delete(key, column string) {
	deletion := thrift2.NewTDelete()
	deletion.Row, deletion.Columns = []byte(key), columns(column)
	check(s.client.DeleteSingle(ctx, s.table, deletion))
}

func (s thrift2Store) checkVersionPicking(t *testing.T, key, column string) {
	at := func(timestamp int64) []string { return s.versions(key, column, thrift2.TGet{Timestamp: &timestamp}) }
	equal(t, at(2000), []string{"v2"})
	timeRange := &thrift2.TTimeRange{MinStamp: 1000, MaxStamp: 3000}
	equal(t, s.versions(key, column, thrift2.TGet{TimeRange: timeRange}), []string{"v2", "v1"})

	middle := columns(column)
	middle[0].Timestamp = thrift.Int64Ptr(2000)
	deletion := &thrift2.TDelete{Row: []byte(key), Columns: middle, DeleteType: thrift2.TDeleteType_DELETE_COLUMN}
	check(s.client.DeleteSingle(ctx, s.table, deletion))
	equal(t, s.history(key, column), []string{"v3", "v1"})

	put := newPut(row{key, cells{column: "v4"}}, thrift.Int64Ptr(9000))
	put.ColumnValues[0].Timestamp = thrift.Int64Ptr(4000)
	check(s.client.Put(ctx, s.table, put))
	equal(t, at(4000), []string{"v4"})
}
