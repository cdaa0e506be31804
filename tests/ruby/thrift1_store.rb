# frozen_string_literal: true

require 'apache/hadoop/hbase/thrift/hbase'

# One table through Thrift1. Cells are a hash from "family:qualifier" to a value.
class Thrift1Store
  include Apache::Hadoop::Hbase::Thrift
  Error = Apache::Hadoop::Hbase::Thrift::IOError

  def initialize(protocol, table)
    @client = Hbase::Client.new(protocol)
    @table = table
  end

  def create
    @client.createTable(@table, %w[cf: extra:].map { |name| ColumnDescriptor.new(name:) })
  end

  def drop
    @client.disableTable(@table)
    @client.deleteTable(@table)
  end

  def exists? = @client.getTableNames.include?(@table)

  def put(row, cells, timestamp = nil)
    return @client.mutateRow(@table, row, mutations(cells), nil) unless timestamp

    @client.mutateRowTs(@table, row, mutations(cells), timestamp, nil)
  end

  def put_many(rows)
    batch = rows.map { |row, cells| BatchMutation.new(row:, mutations: mutations(cells)) }
    @client.mutateRows(@table, batch, nil)
  end

  def get(row) = @client.getRow(@table, row, nil).map { |result| cells(result) }.fetch(0, {})

  def history(row, column) = @client.getVer(@table, row, column, 10, nil).map(&:value)

  def scan
    scanner = @client.scannerOpenWithScan(@table, TScan.new, nil)
    rows = []
    until (page = @client.scannerGetList(scanner, 2)).empty?
      rows += page.map { |result| [result.row, cells(result)] }
    end
    @client.scannerClose(scanner)
    rows
  end

  def delete(row, column = nil)
    column ? @client.deleteAll(@table, row, column, nil) : @client.deleteAllRow(@table, row, nil)
  end

  # The cell holds v1..v3, stamped 1000..3000.
  def check_version_picking(test, row, column)
    before = @client.getVerTs(@table, row, column, 3000, 10, nil)
    test.assert_equal([['v2', 2000], ['v1', 1000]], before.map { |c| [c.value, c.timestamp] })

    @client.deleteAllTs(@table, row, column, 1000, nil)
    test.assert_equal %w[v3 v2], history(row, column)
  end

  private

  def mutations(cells) = cells.map { |column, value| Mutation.new(column:, value:) }

  def cells(result) = result.columns.transform_values(&:value)
end
