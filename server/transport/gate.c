#include "server/transport/gate.h"

#include "bridge/security/security.h"
#include "common/stream/acceptor.h"
#include "server/transport/proxy-users.h"

#define QOP_KEY "hbase.thrift.security.qop"
#define DO_AS_KEY "hbase.thrift.support.proxyuser"
#define SPNEGO_PRINCIPAL_KEY "hbase.thrift.spnego.principal"
#define SPNEGO_KEYTAB_KEY "hbase.thrift.spnego.keytab.file"
#define NEGOTIATE "Negotiate "

static gboolean
load_tls (HbrGate *gate, GError **error)
{
  static const char fixed[] = "TLS 1.2 and 1.3 are offered, with the ciphers of openssl.cnf";
  static const HbrUnsupported unsupported[] = {
    { "hbase.thrift.ssl.include.cipher.suites", NULL, fixed },
    { "hbase.thrift.ssl.exclude.cipher.suites", NULL, fixed },
    { "hbase.thrift.ssl.include.protocols", NULL, fixed },
    { "hbase.thrift.ssl.exclude.protocols", "SSLv3", fixed },
    { 0 },
  };
  const HbrSettings *settings = gate->settings;
  gboolean java_had_tls = FALSE;

  if (!hbr_property_refuse_unsupported (settings->properties, unsupported, error)
      || !hbr_property_get_flag (settings->properties, "hbase.thrift.ssl.enabled", &java_had_tls,
                                 error))
    return FALSE;
  if (settings->tls_cert == NULL && settings->tls_key == NULL && settings->tls_client_ca == NULL)
    return !java_had_tls
           || hbr_refuse (error, "hbase.thrift.ssl.enabled is true, but hbridge takes its "
                                 "certificate from --tls-cert and --tls-key: set those");
  if (settings->tls_cert == NULL || settings->tls_key == NULL)
    return hbr_refuse (error, "TLS needs both --tls-cert and --tls-key");

  gate->tls_options = (HbrTlsOptions){
    .is_server = TRUE,
    .certificate = { "--tls-cert", settings->tls_cert, NULL },
    .key = { "--tls-key", settings->tls_key, NULL },
    .trusted = { "--tls-client-ca", settings->tls_client_ca, NULL },
  };
  gate->tls = hbr_tls_new (&gate->tls_options, error);
  return gate->tls != NULL;
}

static gboolean
load_kerberos (HbrGate *gate, GError **error)
{
  GHashTable *properties = gate->settings->properties;
  gboolean kerberos_to_hbase = hbr_security_uses_kerberos (gate->settings->cluster.security);
  gboolean java_had_http = FALSE;

  gate->levels = HBR_PROTECTION_ANY;
  if (!hbr_property_get_protection (properties, QOP_KEY, &gate->levels, error)
      || !hbr_property_get_flag (properties, "hbase.regionserver.thrift.http", &java_had_http,
                                 error)
      || !hbr_keytab_load_own (&gate->sasl_keytab, properties, error))
    return FALSE;

  /* Whatever made the Java gateway ask for Kerberos must do so here too. */
  gate->needs_kerberos = hbr_property_get (properties, QOP_KEY) != NULL
                         || hbr_property_get (properties, SPNEGO_PRINCIPAL_KEY) != NULL
                         || hbr_property_get (properties, SPNEGO_KEYTAB_KEY) != NULL
                         || (java_had_http && kerberos_to_hbase);
  if (!gate->needs_kerberos)
    return kerberos_to_hbase || gate->sasl_keytab.path == NULL
           || hbr_refuse (error, "nothing uses hbase.thrift.keytab.file: set "
                                 "hbase.security.authentication=kerberos, or " QOP_KEY);

  if (!hbr_keytab_load (&gate->spnego_keytab, properties, SPNEGO_PRINCIPAL_KEY, SPNEGO_KEYTAB_KEY,
                        &gate->sasl_keytab, error))
    return FALSE;
  return gate->spnego_keytab.path != NULL
         || hbr_refuse (error, "to authenticate clients with Kerberos, set "
                               "hbase.thrift.kerberos.principal and hbase.thrift.keytab.file");
}

static gboolean
check_exposure (const HbrGate *gate, GError **error)
{
  const HbrSettings *settings = gate->settings;

  return !hbr_security_uses_kerberos (settings->cluster.security) || gate->needs_kerberos
         || settings->tls_client_ca != NULL || settings->allow_unauthenticated
         || hbr_host_is_loopback (settings->bind)
         || hbr_refuse (error,
                        "anyone who can reach %s could use HBase with the gateway's Kerberos "
                        "login: authenticate clients (" QOP_KEY " or --tls-client-ca), bind to "
                        "loopback, or pass --allow-unauthenticated if this is meant",
                        settings->bind);
}

static gboolean
check_zookeeper (const HbrSettings *settings, GError **error)
{
  static const char advice[] = "ZooKeeper is read in plain text; --bootstrap needs no ZooKeeper";
  static const HbrUnsupported unsupported[] = {
    { "zookeeper.client.secure", "false", advice },
    { "hbase.zookeeper.property.client.secure", "false", advice },
    { 0 },
  };

  return settings->cluster.zookeeper == NULL
         || hbr_property_refuse_unsupported (settings->properties, unsupported, error);
}

HbrGate *
hbr_gate_new (const HbrSettings *settings, GError **error)
{
  g_autoptr (HbrGate) gate = g_new0 (HbrGate, 1);

  gate->settings = settings;
  if (!load_tls (gate, error) || !load_kerberos (gate, error) || !check_exposure (gate, error)
      || !check_zookeeper (settings, error)
      || !hbr_property_get_flag (settings->properties, DO_AS_KEY, &gate->allows_do_as, error)
      || (gate->allows_do_as && !hbr_proxy_users_check_settings (settings->properties, error)))
    return NULL;
  if (gate->needs_kerberos || gate->allows_do_as)
    {
      gate->name_rules = hbr_name_rules_new (settings->properties, error);
      if (gate->name_rules == NULL)
        return NULL;
    }
  return g_steal_pointer (&gate);
}

void
hbr_gate_free (HbrGate *gate)
{
  g_clear_pointer (&gate->tls, hbr_tls_free);
  hbr_keytab_clear (&gate->sasl_keytab);
  hbr_keytab_clear (&gate->spnego_keytab);
  g_clear_pointer (&gate->name_rules, hbr_name_rules_free);
  g_free (gate);
}

HbrLayer *
hbr_gate_new_tls_layer (const HbrGate *gate)
{
  return gate->tls != NULL ? hbr_tls_new_layer (gate->tls, NULL) : NULL;
}

HbrSasl *
hbr_gate_new_sasl (const HbrGate *gate)
{
  if (!gate->needs_kerberos || gate->sasl_keytab.path == NULL)
    return NULL;
  return hbr_sasl_new (hbr_gss_new_acceptor (&gate->sasl_keytab), gate->levels, QOP_KEY);
}

const char *
hbr_gate_admit_sasl (const HbrGate *gate, const HbrSasl *sasl, GError **error)
{
  const char *principal = hbr_sasl_get_client (sasl);
  const char *requested = hbr_sasl_get_requested_user (sasl);
  const char *user = hbr_name_rules_apply (gate->name_rules, principal, error);

  if (user == NULL || requested == NULL || g_str_equal (requested, principal)
      || g_str_equal (requested, user))
    return user;

  g_autofree char *shown = hbr_slice_describe (hbr_slice_from_text (requested));
  hbr_refuse (error, "%s may not use SASL to act as '%s': use HTTP's doAs", principal, shown);
  return NULL;
}

static gboolean
authenticate (const HbrGate *gate, HbrAdmission *admission, GError **error)
{
  g_autoptr (HbrGss) gss = hbr_gss_new_acceptor (&gate->spnego_keytab);
  g_auto (HbrBuffer) answer = { 0 };
  gsize length;

  admission->unauthenticated = TRUE;
  if (g_ascii_strncasecmp (admission->authorization ?: "", NEGOTIATE, strlen (NEGOTIATE)) != 0)
    return hbr_refuse (error,
                       "this port requires Kerberos: send Authorization: Negotiate (SPNEGO)");

  g_autofree guchar *token
      = g_base64_decode (admission->authorization + strlen (NEGOTIATE), &length);
  if (!hbr_gss_step (gss, hbr_slice (token, length), &answer, error))
    return FALSE;
  if (!hbr_gss_is_established (gss))
    return hbr_refuse (error, "the SPNEGO token must start with a Kerberos ticket");
  admission->unauthenticated = FALSE;
  if (answer.length > 0)
    admission->token = g_base64_encode (answer.data, answer.length);
  admission->user = hbr_name_rules_apply (gate->name_rules, hbr_gss_get_client (gss), error);
  return admission->user != NULL;
}

static gboolean
impersonate (const HbrGate *gate, HbrAdmission *admission, GError **error)
{
  const char *caller = admission->user;

  if (!gate->allows_do_as)
    return hbr_refuse (error, "doAs is off: set " DO_AS_KEY "=true for hbridge");
  /* An unauthenticated client has the gateway's own rights. */
  if (caller == NULL)
    {
      g_autofree char *own_name
          = hbr_security_get_own_name (gate->settings->cluster.security, error);

      caller = own_name != NULL ? hbr_name_rules_apply (gate->name_rules, own_name, error) : NULL;
    }
  if (caller == NULL
      || !hbr_proxy_users_authorize (gate->settings->properties, caller, admission->do_as,
                                     admission->address, error))
    return FALSE;
  admission->user = hbr_intern_user (admission->do_as);
  return TRUE;
}

void
hbr_gate_admit_http (const HbrGate *gate, HbrAdmission *admission)
{
  GError **error = &admission->error;

  if (gate->needs_kerberos && !(gate->levels & HBR_PROTECTION_AUTHENTICATION)
      && !admission->under_tls)
    hbr_refuse (error, QOP_KEY " asks for protection, which HTTP has only under TLS: use SASL, or "
                               "start hbridge with --tls-cert and --tls-key");
  else if ((!gate->needs_kerberos || authenticate (gate, admission, error))
           && admission->do_as != NULL)
    impersonate (gate, admission, error);
}

void
hbr_admission_clear (HbrAdmission *admission)
{
  g_free (admission->address);
  g_free (admission->token);
  g_clear_error (&admission->error);
}
