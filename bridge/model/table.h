/* Table names, which the bridge passes around as "namespace:name", or "name" in the default
 * namespace. */
#pragma once

#include "common/slice.h"

#define HBR_META_TABLE HBR_LITERAL ("hbase:meta")
#define HBR_MAX_TABLE_NAME_BYTES 1024

/* Checks a name as a caller typed it. @name becomes the part of @text that is its usual form. */
gboolean hbr_table_name_parse (HbrSlice text, HbrSlice *name, GError **error);

/* @namespace is "default" for a bare name. */
void hbr_table_name_split (HbrSlice name, HbrSlice *namespace, HbrSlice *qualifier);

gboolean hbr_namespace_check (HbrSlice namespace, GError **error);

static inline gboolean
hbr_table_is_system (HbrSlice name)
{
  return hbr_slice_has_prefix (name, HBR_LITERAL ("hbase:"));
}
