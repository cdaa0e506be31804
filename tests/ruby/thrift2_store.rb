# frozen_string_literal: true

require 'apache/hadoop/hbase/thrift2/t_h_base_service'

# One table through Thrift2. Cells are a hash from "family:qualifier" to a value.
class Thrift2Store
  include Apache::Hadoop::Hbase::Thrift2
  Error = TIOError

  def initialize(protocol, table)
    @client = THBaseService::Client.new(protocol)
    @table = table
    @name = TTableName.new(qualifier: table)
  end

  def create
    families = %w[cf extra].map { |name| TColumnFamilyDescriptor.new(name:, maxVersions: 3) }
    @client.createTable(TTableDescriptor.new(tableName: @name, columns: families), ['row2'])
  end

  def drop
    @client.disableTable(@name)
    @client.deleteTable(@name)
  end

  def exists? = @client.tableExists(@name)

  def put(row, cells, timestamp = nil) = @client.put(@table, new_put(row, cells, timestamp))

  def put_many(rows) = @client.putMultiple(@table, rows.map { |row, cells| new_put(row, cells) })

  def get(row) = cells(@client.get(@table, TGet.new(row:)))

  def history(row, column, **fields)
    get = TGet.new(row:, columns: [TColumn.new(split(column))], maxVersions: 10, **fields)
    @client.get(@table, get).columnValues.map(&:value)
  end

  def scan
    scanner = @client.openScanner(@table, TScan.new)
    rows = []
    until (page = @client.getScannerRows(scanner, 2)).empty?
      rows += page.map { |result| [result.row, cells(result)] }
    end
    @client.closeScanner(scanner)
    rows
  end

  def delete(row, column = nil)
    @client.deleteSingle(@table, TDelete.new(row:, columns: column && [TColumn.new(split(column))]))
  end

  # The cell holds v1..v3, stamped 1000..3000.
  def check_version_picking(test, row, column)
    test.assert_equal %w[v2], history(row, column, timestamp: 2000)
    range = TTimeRange.new(minStamp: 1000, maxStamp: 3000)
    test.assert_equal %w[v2 v1], history(row, column, timeRange: range)

    columns = [TColumn.new(**split(column), timestamp: 2000)]
    deletion = TDelete.new(row:, columns:, deleteType: TDeleteType::DELETE_COLUMN)
    @client.deleteSingle(@table, deletion)
    test.assert_equal %w[v3 v1], history(row, column)

    put = new_put(row, { column => 'v4' }, 9000)
    put.columnValues.first.timestamp = 4000
    @client.put(@table, put)
    test.assert_equal %w[v4], history(row, column, timestamp: 4000)
  end

  private

  def split(column) = %i[family qualifier].zip(column.split(':', 2)).to_h

  def new_put(row, cells, timestamp = nil)
    values = cells.map { |column, value| TColumnValue.new(**split(column), value:) }
    TPut.new(row:, columnValues: values, timestamp:)
  end

  def cells(result)
    result.columnValues.to_h { |cell| ["#{cell.family}:#{cell.qualifier}".b, cell.value] }
  end
end
