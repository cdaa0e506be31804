/* Thrift's SASL transport, at the client's end, with Kerberos from the ticket cache. */
#pragma once

#include "shell/transport.h"

/* Makes a closed transport over @below (transfer full), which logs in each time that it is opened.
 * @endpoint must outlive it. */
ThriftTransport *hbr_sasl_transport_new (ThriftTransport *below, const HbrEndpoint *endpoint);
