/** A CRD or an OpenAPI schema as upstream writes it. */
export type Upstream = Record<string, any>;

/**
 * Copies a schema, changing it and each schema below it. It follows the structure, since a field may itself be called
 * `description`. `change` also gets the name of the field; the items of a list have the list's name.
 */
export function mapSchema(
  schema: Upstream,
  change: (schema: Upstream, field: string) => Upstream,
  field: string = '',
): Upstream {
  const { properties, items, additionalProperties } = schema;
  const mapField = ([name, each]: [string, Upstream]): [string, Upstream] => [name, mapSchema(each, change, name)];
  const copy = {
    ...schema,
    properties: properties && Object.fromEntries(Object.entries<Upstream>(properties).map(mapField)),
    items: items && mapSchema(items, change, field),
    additionalProperties:
      typeof additionalProperties === 'object' ? mapSchema(additionalProperties, change, field) : additionalProperties,
  };
  return change(copy, field);
}

/** The schema of a CRD's objects, without upstream's descriptions and rules. */
export function plainSchemaOf(crd: Upstream): Upstream {
  return mapSchema(crd.spec.versions[0].schema.openAPIV3Schema, (schema) => ({
    ...schema,
    'description': undefined,
    'x-kubernetes-validations': undefined,
  }));
}

/** The values of an enum. Upstream writes some as an `allOf` of several enums, which must all hold. */
export function choicesOf(schema: Upstream): unknown[] | undefined {
  const enums: unknown[][] = [schema, ...(schema.allOf ?? [])].map((each) => each.enum).filter(Boolean);
  return enums[0]?.filter((choice) => enums.every((choices) => choices.includes(choice)));
}
