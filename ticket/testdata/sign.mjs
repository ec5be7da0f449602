// Prints a ticket: node sign.mjs KEY_FILE PLAYER ROOM SERVER
import { randomUUID, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { argv, stdout } from "node:process";

function signTicket(key, player, room, server) {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const iat = Math.floor(Date.now() / 1000);
  const claims = { sub: player, room, aud: server, jti: randomUUID(), iat, exp: iat + 60 };
  const text = `${part({ alg: "EdDSA", typ: "JWT" })}.${part(claims)}`;
  return `${text}.${sign(null, Buffer.from(text), key).toString("base64url")}`;
}

stdout.write(signTicket(readFileSync(argv[2]), ...argv.slice(3)));
