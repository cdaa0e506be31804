/* What the corrected generated code calls (see idl/correct-c-glib). Any thread may call these. */
#pragma once

#include <glib-object.h>
#include <thrift/c_glib/protocol/thrift_protocol.h>
#include <thrift/c_glib/thrift_application_exception.h>

/* For hash tables whose keys are GByteArrays. */
guint hbr_idl_bytes_hash (gconstpointer bytes);
gboolean hbr_idl_bytes_equal (gconstpointer a, gconstpointer b);

/* Chains up from a generated struct's finalizer. */
void hbr_idl_finalize (GObject *object);

/* Returns: (transfer full): one whose finalizer chains up. */
ThriftApplicationException *hbr_idl_new_application_exception (void);

/* Like Thrift's own readers, these return the number of bytes read, or -1. The first two free what
 * @value held before. */
gint32 hbr_idl_read_binary (ThriftProtocol *protocol, GByteArray **value, GError **error);
gint32 hbr_idl_read_string (ThriftProtocol *protocol, char **value, GError **error);

/* Bit n of @members is set if n is a value of the enum. */
gint32 hbr_idl_read_enum (ThriftProtocol *protocol, const char *name, guint32 members,
                          gint32 *value, GError **error);

/* Whether a container of @size elements, announced as @found, may be read as @expected. */
gboolean hbr_idl_check_elements (guint32 size, ThriftType found, ThriftType expected,
                                 GError **error);
