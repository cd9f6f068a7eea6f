// ANGLE, under WebGL in most browsers and in headless-gl, wraps the names that the driver gives. So do Mesa's
// drivers that run on another interface, as under WSL.

/** Splits at the commas that are outside brackets. */
function fieldsOf(text: string): string[] {
  const fields = [''];
  let depth = 0;
  for (const character of text) {
    depth += Number(character === '(') - Number(character === ')');
    if (character === ',' && depth === 0) fields.push('');
    else fields[fields.length - 1] += character;
  }
  return fields.map((field) => field.trim());
}

/**
 * The device in `ANGLE (vendor, device, version)`, and its maker. Older versions leave out the vendor, or the version too,
 * and Vulkan's device is `Vulkan 1.3 (device (0x2330))`. Any other string is a device already, or
 * Mesa's `D3D12 (device)`, `Microsoft Direct3D12 (device)` or `zink Vulkan 1.3(device (driver))`.
 */
export function unwrapRenderer(renderer: string): { name: string; maker: string | undefined } {
  const inside = /^ANGLE \((.*)\)(, or similar)?$/i.exec(renderer)?.[1];
  const fields = inside === undefined ? [renderer] : fieldsOf(inside);
  const hasMaker = fields.length > 2 || (fields.length === 2 && !/^(D3D|OpenGL)/i.test(fields[1]));
  const name = fields[hasMaker ? 1 : 0]
    .replace(/^Vulkan [\d.]+ \((.*)\)$/i, '$1')
    .replace(/^zink Vulkan [\d.]+ ?\((.*) \(\w+\)\)$/i, '$1')
    .replace(/^(?:Microsoft )*(?:Direct3D12|D3D12) \((.*?)\)(?: \(0x[\da-f]+\))?$/i, '$1')
    .replace(/^ANGLE Metal Renderer: | \(0x[\da-f]+\).*| Direct3D.*|\/PCIe.*|\/SSE2.*/gi, '')
    .replace(/^(\w+) \1 /, '$1 ');
  return { name, maker: hasMaker ? fields[0] : undefined };
}
