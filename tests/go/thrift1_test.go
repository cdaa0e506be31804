package tour

import (
	"testing"

	"github.com/apache/thrift/lib/go/thrift"

	"hbridge.test/gen-go/thrift1"
)

type thrift1Store struct {
	client *thrift1.HbaseClient
	table  []byte
}

func newThrift1Store(client thrift.TClient, table []byte) store {
	return thrift1Store{thrift1.NewHbaseClient(client), table}
}

func (s thrift1Store) create() {
	var families []*thrift1.ColumnDescriptor
	for _, name := range []string{"cf:", "extra:"} {
		family := thrift1.NewColumnDescriptor()
		family.Name = []byte(name)
		families = append(families, family)
	}
	check(s.client.CreateTable(ctx, s.table, families))
}

func (s thrift1Store) drop() {
	check(s.client.DisableTable(ctx, s.table))
	check(s.client.DeleteTable(ctx, s.table))
}

func (s thrift1Store) exists() bool {
	for _, name := range must(s.client.GetTableNames(ctx)) {
		if string(name) == string(s.table) {
			return true
		}
	}
	return false
}

func mutations(r row) (result []*thrift1.Mutation) {
	for column, value := range r.cells {
		result = append(result, &thrift1.Mutation{Column: []byte(column), Value: []byte(value), WriteToWAL: true})
	}
	return result
}

func (s thrift1Store) put(r row) {
	check(s.client.MutateRow(ctx, s.table, []byte(r.key), mutations(r), nil))
}

func (s thrift1Store) putAt(r row, timestamp int64) {
	check(s.client.MutateRowTs(ctx, s.table, []byte(r.key), mutations(r), timestamp, nil))
}

func (s thrift1Store) putMany(rows ...row) error {
	var batch []*thrift1.BatchMutation
	for _, r := range rows {
		batch = append(batch, &thrift1.BatchMutation{Row: []byte(r.key), Mutations: mutations(r)})
	}
	return s.client.MutateRows(ctx, s.table, batch, nil)
}

func rowCells(results ...*thrift1.TRowResult_) cells {
	found := cells{}
	for _, result := range results {
		for column, cell := range result.Columns {
			found[column] = string(cell.Value)
		}
	}
	return found
}

func cellValues(versions []*thrift1.TCell) (values []string) {
	for _, cell := range versions {
		values = append(values, string(cell.Value))
	}
	return values
}

func (s thrift1Store) get(key string) cells {
	return rowCells(must(s.client.GetRow(ctx, s.table, []byte(key), nil))...)
}

func (s thrift1Store) history(key, column string) []string {
	return cellValues(must(s.client.GetVer(ctx, s.table, []byte(key), []byte(column), 10, nil)))
}

func (s thrift1Store) scan() (rows []row) {
	scanner := must(s.client.ScannerOpenWithScan(ctx, s.table, thrift1.NewTScan(), nil))
	for {
		page := must(s.client.ScannerGetList(ctx, scanner, 2))
		if len(page) == 0 {
			check(s.client.ScannerClose(ctx, scanner))
			return rows
		}
		for _, result := range page {
			rows = append(rows, row{string(result.Row), rowCells(result)})
		}
	}
}

func (s thrift1Store) delete(key, column string) {
	if column == "" {
		check(s.client.DeleteAllRow(ctx, s.table, []byte(key), nil))
	} else {
		check(s.client.DeleteAll(ctx, s.table, []byte(key), []byte(column), nil))
	}
}

func (s thrift1Store) checkVersionPicking(t *testing.T, key, column string) {
	before := must(s.client.GetVerTs(ctx, s.table, []byte(key), []byte(column), 3000, 10, nil))
	equal(t, cellValues(before), []string{"v2", "v1"})
	equal(t, before[0].Timestamp, 2000)

	check(s.client.DeleteAllTs(ctx, s.table, []byte(key), []byte(column), 1000, nil))
	equal(t, s.history(key, column), []string{"v3", "v2"})
}
