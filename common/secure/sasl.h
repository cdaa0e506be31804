/* SASL's GSSAPI mechanism (RFC 4752) at either end, apart from how its tokens travel. One thread
 * may use it at a time. */
#pragma once

#include "common/secure/gss.h"
#include "common/stream/layer.h"

/* Bits, as on the wire. */
typedef enum
{
  HBR_PROTECTION_AUTHENTICATION = 1,
  HBR_PROTECTION_INTEGRITY = 2,
  HBR_PROTECTION_PRIVACY = 4,
  HBR_PROTECTION_ANY = 7,
} HbrProtection;

/* Reads a list of levels; leaves @levels alone without a value. */
gboolean hbr_property_get_protection (GHashTable *properties, const char *key, guint *levels,
                                      GError **error);

typedef struct HbrSasl HbrSasl;

/* Starts a negotiation over @gss (transfer full), which will agree on one of @levels. Errors name
 * @setting, a static string, as where those came from. */
HbrSasl *hbr_sasl_new (HbrGss *gss, guint levels, const char *setting);
void hbr_sasl_free (HbrSasl *sasl);

/* Takes the peer's token, empty at a client's start, and appends the answer, which may be empty
 * too. May block. */
gboolean hbr_sasl_step (HbrSasl *sasl, HbrSlice token, HbrBuffer *answer, GError **error);

/* Returns: the agreed level, or 0 until the last step. */
HbrProtection hbr_sasl_get_level (const HbrSasl *sasl);

/* After a server's last step. Returns: (transfer none): who the client is, and (nullable) who it
 * asked to be. */
const char *hbr_sasl_get_client (const HbrSasl *sasl);
const char *hbr_sasl_get_requested_user (const HbrSasl *sasl);

/* Consumes @sasl. Returns: the layer that carries bytes in length-prefixed frames, protected at
 * the agreed level. A protected frame may hold about @max_bytes, which came from @setting. */
HbrLayer *hbr_sasl_into_layer (HbrSasl *sasl, gsize max_bytes, const char *setting);

/* Appends all of @plain as one frame of such a @layer, for a client whose messages do not start
 * with their length. */
gboolean hbr_sasl_layer_write_frame (HbrLayer *layer, HbrSlice plain, HbrBuffer *wire,
                                     GError **error);
