/* The behaviour that idl/correct-c-glib gives the generated code. Leaks show under LeakSanitizer.
 */

#include <pthread.h>
#include <thrift/c_glib/protocol/thrift_binary_protocol.h>
#include <thrift/c_glib/transport/thrift_memory_buffer.h>

#include "idl/support.h"
#include "thrift1_hbase_types.h"
#include "thrift2_t_h_base_service.h"

/* Pieces of the binary protocol. Ids, sizes and values are one-byte strings. */
#define FIELD(type, id) type "\0" id
#define I32(low_byte) "\0\0\0" low_byte
#define BOOL_TYPE "\2"
#define I32_TYPE "\10"
#define STRING_TYPE "\13"
#define STRUCT_TYPE "\14"
#define MAP_TYPE "\15"
#define SET_TYPE "\16"
#define LIST_TYPE "\17"
#define ROW FIELD (STRING_TYPE, "\1") I32 ("\1") "r"
#define STOP "\0"

#define READ(type, literal, error) read_struct (type, literal, sizeof (literal) - 1, error)
#define ASSERT_REFUSED(type, literal, text)                                                        \
  assert_refused (type, literal, sizeof (literal) - 1, text)

/* One pair serves every test, because c_glib leaks a little with each. */
static ThriftProtocol *protocol;
static GByteArray *buffered;

static GByteArray *
new_bytes (const void *data, gsize length)
{
  return g_byte_array_append (g_byte_array_new (), data, (guint)length);
}

static gpointer
read_struct (GType type, const void *data, gsize length, GError **error)
{
  g_autoptr (GObject) object = g_object_new (type, NULL);

  g_byte_array_append (g_byte_array_set_size (buffered, 0), data, (guint)length);
  if (thrift_struct_read (THRIFT_STRUCT (object), protocol, error) < 0)
    return NULL;
  return g_steal_pointer (&object);
}

static gpointer
write_struct (gpointer object)
{
  g_byte_array_set_size (buffered, 0);
  g_assert_cmpint (thrift_struct_write (object, protocol, NULL), >, 0);
  return new_bytes (buffered->data, buffered->len);
}

static void
assert_refused (GType type, const char *data, gsize length, const char *message)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (read_struct (type, data, length, &error));
  g_assert_error (error, THRIFT_PROTOCOL_ERROR, THRIFT_PROTOCOL_ERROR_INVALID_DATA);
  g_assert_cmpstr (error->message, ==, message);
}

static Thrift2TGet *
new_get_with_attributes (guint32 count)
{
  Thrift2TGet *get = g_object_new (THRIFT2_TYPE_T_GET, NULL);

  get->__isset_attributes = TRUE;
  for (guint32 i = 0; i < count; i++)
    g_hash_table_insert (get->attributes, new_bytes (&i, sizeof i), new_bytes (&i, sizeof i));
  return get;
}

static void
test_both_apis_link (void)
{
  g_assert_cmpstr (toString_Thrift1TThriftServerType (1), ==, "THRIFT1_T_THRIFT_SERVER_TYPE_ONE");
  g_assert_cmpstr (toString_Thrift2TThriftServerType (2), ==, "THRIFT2_T_THRIFT_SERVER_TYPE_TWO");
}

static gpointer
register_types (gpointer barrier)
{
  GType (*const getters[]) (void) = {
    thrift1_t_cell_get_type,      thrift1_t_scan_get_type,   thrift1_mutation_get_type,
    thrift1_t_append_get_type,    thrift2_t_append_get_type, thrift2_t_increment_get_type,
    thrift1_t_increment_get_type, thrift1_t_column_get_type, thrift2_t_result_get_type,
  };

  for (gsize i = 0; i < G_N_ELEMENTS (getters); i++)
    {
      pthread_barrier_wait (barrier);
      g_assert_true (g_type_is_a (getters[i](), THRIFT_TYPE_STRUCT));
    }
  return NULL;
}

static void
test_threads_register_types_once (void)
{
  GThread *threads[8];
  pthread_barrier_t barrier;

  pthread_barrier_init (&barrier, NULL, G_N_ELEMENTS (threads));
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new (NULL, register_types, &barrier);
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
  pthread_barrier_destroy (&barrier);
}

static void
test_finalizers_chain_up (void)
{
  GObject *get = g_object_new (THRIFT2_TYPE_T_GET, NULL);
  GObject *witness = g_object_new (G_TYPE_OBJECT, NULL);

  g_object_add_weak_pointer (witness, (gpointer *)&witness);
  g_object_set_data_full (get, "witness", witness, g_object_unref);
  g_object_unref (get);
  g_assert_null (witness);
}

static void
test_application_exception_does_not_leak (void)
{
  static const guint8 reply[]
      = "\x80\1\0\3" I32 ("\0") I32 ("\0") FIELD (STRING_TYPE, "\1") I32 ("\2") "no" STOP;
  g_autoptr (GObject) client
      = g_object_new (THRIFT2_TYPE_T_H_BASE_SERVICE_CLIENT, "input_protocol", protocol, NULL);
  g_autoptr (GError) error = NULL;

  g_byte_array_append (g_byte_array_set_size (buffered, 0), reply, sizeof reply - 1);
  g_assert_false (thrift2_t_h_base_service_client_recv_put (THRIFT2_T_H_BASE_SERVICE_IF (client),
                                                            NULL, &error));
  g_assert_cmpstr (error->message, ==, "application error: no");
}

static void
test_shared_map_outlives_its_struct (void)
{
  Thrift2TGet *get = new_get_with_attributes (3);
  g_autoptr (GHashTable) attributes = g_hash_table_ref (get->attributes);

  g_object_unref (get);
  g_assert_cmpuint (g_hash_table_size (attributes), ==, 3);
}

static void
test_binary_keys_are_hashed_by_content (void)
{
  const guint32 count = 1000;
  g_autoptr (GObject) sent = G_OBJECT (new_get_with_attributes (count));
  g_autoptr (GByteArray) wire = write_struct (sent);
  g_autoptr (GObject) received = read_struct (THRIFT2_TYPE_T_GET, wire->data, wire->len, NULL);

  for (guint32 i = 0; i < count; i++)
    {
      g_autoptr (GByteArray) key = new_bytes (&i, sizeof i);
      GByteArray *value = g_hash_table_lookup (THRIFT2_T_GET (received)->attributes, key);

      g_assert_nonnull (value);
      g_assert_true (hbr_idl_bytes_equal (value, key));
    }
}

static void
test_enum_defaults (void)
{
  g_autoptr (GObject) delete = READ (THRIFT2_TYPE_T_DELETE, ROW STOP, NULL);
  g_autoptr (GObject) filter = READ (THRIFT2_TYPE_T_LOG_QUERY_FILTER, STOP, NULL);

  g_assert_cmpint (THRIFT2_T_DELETE (delete)->deleteType, ==, THRIFT2_T_DELETE_TYPE_DELETE_COLUMNS);
  g_assert_cmpint (THRIFT2_T_LOG_QUERY_FILTER (filter)->logType, ==, THRIFT2_T_LOG_TYPE_SLOW_LOG);
  g_assert_cmpint (THRIFT2_T_LOG_QUERY_FILTER (filter)->filterByOperator, ==,
                   THRIFT2_T_FILTER_BY_OPERATOR_OR);
}

static void
test_optional_structs_exist_only_when_sent (void)
{
  g_autoptr (GObject) get
      = READ (THRIFT2_TYPE_T_GET, ROW FIELD (STRUCT_TYPE, "\10") STOP STOP, NULL);

  g_assert_null (THRIFT2_T_GET (get)->timeRange);
  g_assert_true (THRIFT2_IS_T_AUTHORIZATION (THRIFT2_T_GET (get)->authorizations));
}

static void
test_unknown_enum_values_are_refused (void)
{
  ASSERT_REFUSED (THRIFT2_TYPE_T_DELETE, ROW FIELD (I32_TYPE, "\4") I32 ("\4") STOP,
                  "4 is not a TDeleteType");
  ASSERT_REFUSED (THRIFT2_TYPE_T_DELETE, ROW FIELD (I32_TYPE, "\7") "\377\377\377\377" STOP,
                  "-1 is not a TDurability");
  ASSERT_REFUSED (THRIFT2_TYPE_T_COLUMN_FAMILY_DESCRIPTOR,
                  ROW FIELD (I32_TYPE, "\10") I32 ("\5") STOP, "5 is not a TDataBlockEncoding");
}

static void
test_wrong_element_types_are_refused (void)
{
  ASSERT_REFUSED (THRIFT2_TYPE_T_GET,
                  ROW FIELD (LIST_TYPE, "\2") I32_TYPE I32 ("\1") I32 ("\0") STOP,
                  "a container holds Thrift type 8 where type 12 belongs");
  ASSERT_REFUSED (THRIFT2_TYPE_T_GET,
                  ROW FIELD (MAP_TYPE, "\7") STRING_TYPE I32_TYPE I32 ("\1") I32 ("\0") I32 ("\0")
                      STOP,
                  "a container holds Thrift type 8 where type 11 belongs");
  ASSERT_REFUSED (THRIFT2_TYPE_T_H_BASE_SERVICE_CLEAR_SLOW_LOG_RESPONSES_ARGS,
                  FIELD (SET_TYPE, "\1") BOOL_TYPE I32 ("\1") "\1" STOP,
                  "a container holds Thrift type 2 where type 12 belongs");
}

static void
test_odd_binary_fields (void)
{
  g_autoptr (GObject) get
      = READ (THRIFT2_TYPE_T_GET, ROW FIELD (STRING_TYPE, "\1") I32 ("\1") "s" STOP, NULL);

  g_assert_cmpuint (THRIFT2_T_GET (get)->row->len, ==, 1);
  g_assert_cmpint (THRIFT2_T_GET (get)->row->data[0], ==, 's');
  ASSERT_REFUSED (THRIFT2_TYPE_T_GET, FIELD (STRING_TYPE, "\1") "\377\377\377\377" STOP,
                  "a string has a negative length");
}

static void
test_nul_in_a_string_is_refused (void)
{
  ASSERT_REFUSED (THRIFT2_TYPE_T_H_BASE_SERVICE_DELETE_NAMESPACE_ARGS,
                  FIELD (STRING_TYPE, "\1") I32 ("\3") "a\0b" STOP,
                  "a string field holds a NUL byte");
}

static void
test_broken_entries_do_not_leak (void)
{
#define BROKEN_MAP(id)                                                                             \
  ROW FIELD (MAP_TYPE, id)                                                                         \
  STRING_TYPE STRING_TYPE I32 ("\1") I32 ("\1") "k\377\377\377\377"
  ASSERT_REFUSED (THRIFT2_TYPE_T_GET, BROKEN_MAP ("\7"), "a string has a negative length");
  ASSERT_REFUSED (THRIFT2_TYPE_T_NAMESPACE_DESCRIPTOR, BROKEN_MAP ("\2"),
                  "a string has a negative length");
  ASSERT_REFUSED (THRIFT1_TYPE_HBASE_GET_TABLE_NAMES_WITH_IS_TABLE_ENABLED_RESULT,
                  FIELD (MAP_TYPE, "\0") STRING_TYPE BOOL_TYPE I32 ("\1") "\377\377\377\377\1",
                  "a string has a negative length");
}

static void
test_large_map_needs_little_stack (void)
{
  const guint32 count = 50000;
  g_autoptr (GObject) get = G_OBJECT (new_get_with_attributes (count));
  g_autoptr (GByteArray) wire = NULL;
  pthread_attr_t attributes;
  pthread_t thread;

  pthread_attr_init (&attributes);
  g_assert_cmpint (pthread_attr_setstacksize (&attributes, count * sizeof (gpointer) / 2), ==, 0);
  g_assert_cmpint (pthread_create (&thread, &attributes, write_struct, get), ==, 0);
  pthread_join (thread, (void **)&wire);
  pthread_attr_destroy (&attributes);
  g_assert_cmpuint (wire->len, >, count * 16);
}

static void
test_missing_field_is_named (void)
{
  ASSERT_REFUSED (THRIFT2_TYPE_T_PUT, ROW STOP, "TPut lacks its required field 'columnValues'");
  ASSERT_REFUSED (THRIFT2_TYPE_T_H_BASE_SERVICE_GET_ARGS, ROW STOP,
                  "GetArgs lacks its required field 'tget'");
}

int
main (int argc, char **argv)
{
  ThriftMemoryBuffer *transport = g_object_new (THRIFT_TYPE_MEMORY_BUFFER, NULL);

  buffered = transport->buf;
  protocol = g_object_new (THRIFT_TYPE_BINARY_PROTOCOL, "transport", transport, NULL);

  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/generated/both-apis-link", test_both_apis_link);
  g_test_add_func ("/generated/threads", test_threads_register_types_once);
  g_test_add_func ("/generated/finalizers", test_finalizers_chain_up);
  g_test_add_func ("/generated/application-exception", test_application_exception_does_not_leak);
  g_test_add_func ("/generated/shared-map", test_shared_map_outlives_its_struct);
  g_test_add_func ("/generated/binary-keys", test_binary_keys_are_hashed_by_content);
  g_test_add_func ("/generated/enum-defaults", test_enum_defaults);
  g_test_add_func ("/generated/optional-structs", test_optional_structs_exist_only_when_sent);
  g_test_add_func ("/generated/enum-values", test_unknown_enum_values_are_refused);
  g_test_add_func ("/generated/element-types", test_wrong_element_types_are_refused);
  g_test_add_func ("/generated/binary-fields", test_odd_binary_fields);
  g_test_add_func ("/generated/nul-in-string", test_nul_in_a_string_is_refused);
  g_test_add_func ("/generated/broken-entries", test_broken_entries_do_not_leak);
  g_test_add_func ("/generated/large-map", test_large_map_needs_little_stack);
  g_test_add_func ("/generated/missing-field", test_missing_field_is_named);
  return g_test_run ();
}
