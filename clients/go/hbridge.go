// Package hbridge is a client for Apache HBase through the hbridge gateway. The packages thrift2,
// thrift1 and operations hold the types that each API's calls take.
package hbridge

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"hbridge/operations"
	"hbridge/thrift1"
	"hbridge/thrift2"
)

// DefaultTimeout limits a call whose context has no deadline. It is longer than the gateway's
// --call-timeout-ms, so that the gateway's own error arrives first, with the cause.
const DefaultTimeout = 90 * time.Second

const (
	connectTimeout = 10 * time.Second
	bufferBytes    = 65536
)

// A Connection is a client of each API, all on one socket. It serves one goroutine at a time.
//
// A call ends as soon as its context does, with an error that wraps the context's. After a call
// has been cut short, the next one connects again. No call is sent twice.
type Connection struct {
	Thrift1    *thrift1.HbaseClient
	Thrift2    *thrift2.THBaseServiceClient
	Operations *operations.OperationsClient

	address  string
	socket   net.Conn // nil if the next call must connect
	client   thrift.TClient
	isClosed bool
}

// Connect connects to the gateway at "host:port". The context covers only the connecting.
func Connect(ctx context.Context, address string) (*Connection, error) {
	c := &Connection{address: address}
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	c.Thrift1 = thrift1.NewHbaseClient(c)
	c.Thrift2 = thrift2.NewTHBaseServiceClient(c)
	c.Operations = operations.NewOperationsClient(c)
	return c, nil
}

// Close closes the socket. Later calls fail with net.ErrClosed.
func (c *Connection) Close() error {
	c.isClosed = true
	if c.socket == nil {
		return nil
	}
	socket := c.socket
	c.socket = nil
	return socket.Close()
}

// Call implements thrift.TClient, for the generated clients.
func (c *Connection) Call(ctx context.Context, method string, args, result thrift.TStruct) (thrift.ResponseMeta, error) {
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, DefaultTimeout)
		defer cancel()
	}
	err := c.open(ctx)
	if err == nil {
		err = c.exchange(ctx, method, args, result)
	}
	if err != nil {
		err = fmt.Errorf("%s at %s: %w", method, c.address, err)
	}
	return thrift.ResponseMeta{}, err
}

// open readies the socket for a call, unless the context has ended.
func (c *Connection) open(ctx context.Context) error {
	if c.isClosed {
		return net.ErrClosed
	}
	if c.socket != nil {
		return ctx.Err()
	}
	socket, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", c.address)
	if err != nil {
		return err
	}
	transport := thrift.NewTBufferedTransport(thrift.NewTSocketFromConnConf(socket, nil), bufferBytes)
	protocol := thrift.NewTBinaryProtocolConf(transport, nil)
	c.socket, c.client = socket, thrift.NewTStandardClient(protocol, protocol)
	return nil
}

// exchange sends a call and reads its reply. Thrift looks at the context only when a read times
// out, so the socket is closed under it.
func (c *Connection) exchange(ctx context.Context, method string, args, result thrift.TStruct) error {
	socket := c.socket
	c.socket = nil // until the whole reply has been read, or the next call might get its rest
	answered, interrupted := make(chan struct{}), make(chan bool, 1)
	go func() {
		select {
		case <-ctx.Done():
			socket.Close()
			interrupted <- true
		case <-answered:
			interrupted <- false
		}
	}()

	_, err := c.client.Call(ctx, method, args, result)
	close(answered)
	switch wasInterrupted := <-interrupted; {
	case wasInterrupted && err != nil:
		return ctx.Err()
	case wasInterrupted || err != nil:
		socket.Close()
	default:
		c.socket = socket
	}
	return err
}
