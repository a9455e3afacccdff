// Finds the values in a BSON document without reading them. See bsonspec.org for the layout.

export enum Type {
  Double = 0x01,
  String = 0x02,
  Document = 0x03,
  Array = 0x04,
  Binary = 0x05,
  Undefined = 0x06,
  ObjectId = 0x07,
  Boolean = 0x08,
  Date = 0x09,
  Null = 0x0a,
  Regex = 0x0b,
  Pointer = 0x0c,
  Code = 0x0d,
  Symbol = 0x0e,
  ScopedCode = 0x0f,
  Int = 0x10,
  Timestamp = 0x11,
  Long = 0x12,
  Decimal = 0x13,
  MaxKey = 0x7f,
  MinKey = 0xff,
}

/** A value of this type, which starts at this byte. */
export interface Value {
  bytes: Buffer;
  type: Type;
  at: number;
}

/** The byte behind a value. */
export function endOf(bytes: Buffer, type: Type, at: number): number {
  switch (type) {
    case Type.Undefined:
    case Type.Null:
    case Type.MinKey:
    case Type.MaxKey:
      return at;
    case Type.Boolean:
      return at + 1;
    case Type.Int:
      return at + 4;
    case Type.Double:
    case Type.Date:
    case Type.Timestamp:
    case Type.Long:
      return at + 8;
    case Type.ObjectId:
      return at + 12;
    case Type.Decimal:
      return at + 16;
    case Type.Document:
    case Type.Array:
    case Type.ScopedCode:
      return at + bytes.readInt32LE(at);
    case Type.String:
    case Type.Code:
    case Type.Symbol:
      return at + 4 + bytes.readInt32LE(at);
    case Type.Binary:
      return at + 5 + bytes.readInt32LE(at);
    case Type.Pointer:
      return at + 16 + bytes.readInt32LE(at);
    case Type.Regex:
      return bytes.indexOf(0, bytes.indexOf(0, at) + 1) + 1;
    default:
      throw new Error(`the server sent a value of the unknown BSON type ${type as number}`);
  }
}

export function documentIn(bytes: Buffer): Value {
  return { bytes, type: Type.Document, at: 0 };
}

/** The values of a document or an array, in order. `names` collects their names. */
export function valuesIn({ bytes, at: start }: Value, names?: string[]): Value[] {
  const values: Value[] = [];
  for (let next = start + 4; bytes[next];) {
    const type = bytes[next] as Type;
    let at = next + 1;
    while (bytes[at]) at++;
    names?.push(bytes.toString('utf8', next + 1, at));
    values.push({ bytes, type, at: ++at });
    next = endOf(bytes, type, at);
  }
  return values;
}

export function membersIn(document: Value): Map<string, Value> {
  const names: string[] = [];
  return new Map(valuesIn(document, names).map((value, at) => [names[at] as string, value]));
}

/** The member at a path, which a reply of the server must have. */
export function memberAt(document: Value, ...path: string[]): Value {
  return path.reduce((parent, name) => {
    const member = membersIn(parent).get(name);
    if (!member) throw new Error(`the server's reply has no ${name}`);
    return member;
  }, document);
}

export function stringAt({ bytes, at }: Pick<Value, 'bytes' | 'at'>): string {
  return bytes.toString('utf8', at + 4, at + 3 + bytes.readInt32LE(at));
}
