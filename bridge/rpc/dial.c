#include "bridge/rpc/dial.h"

#include "bridge/locate/region.h"
#include "bridge/rpc/proto.h"
#include "common/stream/connector.h"

#include <rpc.pb-c.h>

struct HbrDial
{
  HbrLinkKey key;
  HbrDialFunc callback;
  gpointer data;
  HbrConnector *connector;
};

static void
append_connection_header (HbrBuffer *out, const HbrLinkKey *key)
{
  static const char *const service_names[] = {
    [HBR_SERVICE_CLIENT] = "ClientService",
    [HBR_SERVICE_MASTER] = "MasterService",
    [HBR_SERVICE_ADMIN] = "AdminService",
    [HBR_SERVICE_REGISTRY] = "ClientMetaService",
  };
  g_auto (HbrArena) arena = { 0 };
  Pb__ConnectionHeader header = PB__CONNECTION_HEADER__INIT;
  Pb__UserInformation user = PB__USER_INFORMATION__INIT;
  Pb__VersionInfo version = PB__VERSION_INFO__INIT;
  const char *own_user = g_getenv ("HADOOP_USER_NAME") ?: g_get_user_name ();

  user.effective_user = (char *)(key->user != NULL ? key->user : own_user);
  user.real_user = key->user != NULL ? (char *)own_user : NULL;
  version.version = "2.6.0-" PACKAGE_NAME "-" PACKAGE_VERSION;
  version.url = version.revision = version.user = version.date = version.src_checksum = "";
  HBR_PROTO_SET (&version, version_major, 2);
  HBR_PROTO_SET (&version, version_minor, 6);
  header.user_info = &user;
  header.version_info = &version;
  header.service_name = (char *)service_names[key->service];
  header.cell_block_codec_class = "org.apache.hadoop.hbase.codec.KeyValueCodec";

  HbrSlice packed = hbr_proto_pack (&arena, &header);
  hbr_buffer_append_u32 (out, (guint32)packed.length);
  hbr_buffer_append (out, packed);
}

static void
on_connected (HbrStream *stream, const GError *cause, gpointer data)
{
  g_autofree HbrDial *dial = data;
  g_autoptr (GError) error = NULL;
  HbrBuffer out = { 0 };

  if (stream == NULL)
    error = g_error_new (HBR_ERROR, HBR_ERROR_NOT_SERVING,
                         "ConnectException: cannot connect to %s: %s", dial->key.server,
                         cause->message);
  else
    {
      hbr_buffer_append (&out, HBR_LITERAL ("HBas\0\x50"));
      append_connection_header (&out, &dial->key);
      hbr_stream_send (stream, &out);
    }
  dial->callback (stream, error, dial->data);
}

HbrDial *
hbr_dial (HbrLoop *loop, HbrSecurity *security, const HbrLinkKey *key, HbrDialFunc callback,
          gpointer data)
{
  HbrDial *dial = g_new (HbrDial, 1);
  guint port;
  g_autofree char *host = hbr_address_split (key->server, &port);

  *dial = (HbrDial){ .key = *key, .callback = callback, .data = data };
  dial->connector = hbr_connector_start (loop, host, port, on_connected, dial);
  return dial;
}

void
hbr_dial_cancel (HbrDial *dial)
{
  hbr_connector_cancel (dial->connector);
  g_free (dial);
}
