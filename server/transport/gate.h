/* What the Thrift port asks of its clients, and which HBase user each of them becomes. Read-only
 * once made, so any thread may call. */
#pragma once

#include "common/secure/sasl.h"
#include "common/secure/tls.h"
#include "server/settings/settings.h"
#include "server/transport/user-names.h"

typedef struct
{
  const HbrSettings *settings;

  HbrTls *tls; /* (nullable) */
  HbrTlsOptions tls_options;

  gboolean needs_kerberos;
  guint levels;
  HbrKeytab sasl_keytab; /* may be empty */
  HbrKeytab spnego_keytab;
  HbrNameRules *name_rules;
  gboolean allows_do_as;
} HbrGate;

/* Checks every setting that concerns the security of clients. */
HbrGate *hbr_gate_new (const HbrSettings *settings, GError **error);
void hbr_gate_free (HbrGate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (HbrGate, hbr_gate_free)

/* Both return NULL if the port has no such thing. */
HbrLayer *hbr_gate_new_tls_layer (const HbrGate *gate);
HbrSasl *hbr_gate_new_sasl (const HbrGate *gate);

/* Returns: (nullable): the interned user of a finished negotiation. */
const char *hbr_gate_admit_sasl (const HbrGate *gate, const HbrSasl *sasl, GError **error);

/* One HTTP request's claim to be somebody, and what came of it. */
typedef struct
{
  const char *authorization; /* (nullable): the header's value, like the next */
  const char *do_as;
  char *address;
  gboolean under_tls;
  const char *user; /* (nullable): interned; first the connection's, then the request's */

  char *token;   /* (nullable): the mutual token, in base 64 */
  GError *error; /* (nullable) */
  gboolean unauthenticated;
} HbrAdmission;

/* May block. */
void hbr_gate_admit_http (const HbrGate *gate, HbrAdmission *admission);
void hbr_admission_clear (HbrAdmission *admission);
