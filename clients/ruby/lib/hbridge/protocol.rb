# frozen_string_literal: true

require 'thrift'

module Hbridge
  # Generated clients ignore sequence ids, so they would take a late reply for the next call's. A
  # socket is therefore used again only if its last call read a whole reply.
  #
  # The factory gives the accelerated protocol if Thrift's C extension was built.
  class Protocol < Thrift::BinaryProtocolAcceleratedFactory.new.get_protocol(nil).class
    CONNECT_TIMEOUT_S = 10

    def initialize(host, port, timeout)
      @address = [host, port]
      @timeout = timeout
      @closed = false
      @reusable = true
      super(open_transport)
    end

    def close
      @closed = true
      @socket.close
    end

    def write_message_begin(*)
      if @closed
        raise Thrift::TransportException.new(Thrift::TransportException::NOT_OPEN,
                                             'the connection is closed')
      end

      @trans = open_transport unless @reusable
      @reusable = false
      super
    end

    # After an ApplicationException, the gateway may hang up.
    def read_message_begin
      super.tap { |_name, kind| @reply = kind == Thrift::MessageTypes::REPLY }
    end

    def read_message_end
      @reusable = @reply
    end

    private

    def open_transport
      @socket&.close
      @socket = Thrift::Socket.new(*@address, [@timeout, CONNECT_TIMEOUT_S].compact.min)
      @socket.open
      @socket.handle.setsockopt(:SOCKET, :KEEPALIVE, true)
      @socket.timeout = @timeout
      Thrift::BufferedTransport.new(@socket)
    end
  end
end
