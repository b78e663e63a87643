/** The `Authorization` value for the user and password in a URL, if it has either. */
export function basicAuthorization({ username, password }: URL): string | undefined {
  return username || password ? `Basic ${btoa(unescape(`${username}:${password}`))}` : undefined;
}
