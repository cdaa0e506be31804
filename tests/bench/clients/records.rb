# frozen_string_literal: true

# Puts a record, gets it and scans ten from there, until time is up: PORT TABLE KEYS SECONDS.

require 'json'
require 'thrift'
require 'apache/hadoop/hbase/thrift2/t_h_base_service'

HBase = Apache::Hadoop::Hbase::Thrift2
DISTINCT_VALUES = 4093
RUN = Array.new(DISTINCT_VALUES + 100) { |i| i * i % DISTINCT_VALUES }.pack('C*')
SCANNED = 10

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
def key_of(row) = format('%08d', row)
def values_of(row) = Array.new(10) { |column| RUN[((row * 10) + column) % DISTINCT_VALUES, 100] }

def put_of(row)
  cells = values_of(row).each_with_index.map do |value, column|
    HBase::TColumnValue.new(family: 'f', qualifier: "c#{column}", value:)
  end
  HBase::TPut.new(row: key_of(row), columnValues: cells)
end

def check(result, row)
  abort "wrong values in row #{row}" unless result.columnValues.map(&:value) == values_of(row)
end

port, table, keys, seconds = ARGV
transport = Thrift::BufferedTransport.new(Thrift::Socket.new('127.0.0.1', Integer(port)))
client = HBase::THBaseService::Client.new(Thrift::BinaryProtocol.new(transport))
transport.open
$stdout.sync = true
puts 'ready'

latencies = []
start = now
while (began = now) < start + Float(seconds)
  row = rand(Integer(keys) - SCANNED)
  client.put(table, put_of(row))
  check(client.get(table, HBase::TGet.new(row: key_of(row))), row)
  scan = HBase::TScan.new(startRow: key_of(row), stopRow: key_of(row + SCANNED))
  results = client.getScannerResults(table, scan, SCANNED)
  SCANNED.times { |n| check(results.fetch(n), row + n) }
  latencies << ((now - began) * 1e6)
end

latencies.sort!
puts JSON.generate(rows: latencies.size * (SCANNED + 2), seconds: now - start,
                   p50_us: latencies[latencies.size / 2],
                   p99_us: latencies[latencies.size * 99 / 100])
