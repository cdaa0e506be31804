# frozen_string_literal: true

require 'apache/hadoop/hbase/thrift/hbase'
require 'apache/hadoop/hbase/thrift2/t_h_base_service'
require 'hbridge/ops/operations'
require 'hbridge/protocol'

# A client for Apache HBase through the hbridge gateway. Thrift2, Thrift1 and Ops hold the types
# that each API's calls take.
module Hbridge
  Thrift1 = Apache::Hadoop::Hbase::Thrift
  Thrift2 = Apache::Hadoop::Hbase::Thrift2
  private_constant :Protocol

  # A client of each API, all on one socket. It serves one thread at a time.
  class Connection
    attr_reader :thrift1, :thrift2, :operations

    def initialize(protocol)
      @protocol = protocol
      @thrift1 = Thrift1::Hbase::Client.new(protocol)
      @thrift2 = Thrift2::THBaseService::Client.new(protocol)
      @operations = Ops::Operations::Client.new(protocol)
    end

    def close
      @protocol.close
    end
  end

  # Connects to a gateway, or raises Thrift::TransportException. Given a block, it yields the
  # connection and then closes it.
  #
  # A call fails if the gateway is silent for +timeout+ seconds. That should be longer than its
  # --call-timeout-ms, so that its own error arrives first, with the cause. After a call has been
  # cut short, the next one connects again. No call is sent twice.
  def self.connect(host = '127.0.0.1', port = 9090, timeout: 90)
    connection = Connection.new(Protocol.new(host, port, timeout))
    return connection unless block_given?

    begin
      yield connection
    ensure
      connection.close
    end
  end
end
