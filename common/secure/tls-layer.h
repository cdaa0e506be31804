/* One TLS connection, as a stream's layer. */
#pragma once

#include "common/stream/layer.h"

#include <openssl/ssl.h>

/* Takes over @ssl. Its errors are HBR_SECURITY_ERROR. */
HbrLayer *hbr_tls_layer_new (SSL *ssl);

/* Returns: (transfer full) (nullable): the common name in the peer's verified certificate, if it
 * has exactly one. */
char *hbr_tls_layer_get_peer_name (HbrLayer *layer);

/* Empties this thread's OpenSSL errors. Returns: (transfer full) (nullable): the first. */
char *hbr_tls_take_error (void);
