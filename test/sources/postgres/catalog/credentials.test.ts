import { readStarter } from '../../../../src/sources/postgres/starter';
import { useDatabase } from '../../../support/postgres';

const db = useDatabase();

test('init names the columns that look like credentials, and no others', async () => {
  const secret = [
    'password',
    'encrypted_password',
    'PasswordHash',
    'user_pass',
    'pwd',
    'salt',
    'api_key',
    'clientSecret',
    'remember_token',
    'otp_secret',
    'private_key',
    'recovery_codes',
  ];
  const plain = [
    'passport',
    'secretary',
    'token_type',
    'tokenizer',
    'sort_key',
    'boarding_pass',
    'api_key_id',
    'salt_content',
  ];
  const columns = [...secret, ...plain].map((name) => `"${name}" text`).join(', ');
  await db.query(`CREATE TABLE t (id int PRIMARY KEY, has_password bool, ${columns})`);
  const [note] = (await readStarter(db.url)).notes;
  expect(note.split(': ')[1].split(', ')).toEqual(secret.map((name) => `public.t.${name}`));
});
