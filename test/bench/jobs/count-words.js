/** The number of different words in a record's body. */
export default async (record) => new Set((await record.body.text()).toLowerCase().match(/\p{L}+/gu)).size;
