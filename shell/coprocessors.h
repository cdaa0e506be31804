/* A table's coprocessors. HBase keeps each in an attribute "coprocessor$N", whose value is
 * "jar|class|priority|key=value,...". */
#pragma once

#include "shell/value.h"
#include "thrift2_hbase_types.h"

/* Adds one under the next number. @coprocessor is such a value, or a hash of its parts. Fails if
 * that is malformed, or the table has the class already. */
gboolean hbr_coprocessor_add (Thrift2TTableDescriptor *table, const HbrValue *coprocessor,
                              GError **error);

/* Fails if the table has no coprocessor of this class. */
gboolean hbr_coprocessor_remove (Thrift2TTableDescriptor *table, const HbrValue *class_name,
                                 GError **error);
